import base64
import hmac
import time
from datetime import UTC, datetime

import pytest
from shopify_app import ShopifyApp
from slack_sdk.signature import SignatureVerifier
from standardwebhooks import Webhook
from stripe import WebhookSignature

from pipo_connectors.capabilities.routes import Refusal
from pipo_connectors.http_input.manifest import Signature
from pipo_connectors.http_input.signatures import Verifier
from pipo_lang.errors import PipoError
from tests.support.workspace import http

BODY = '{ "b":1.0,  "a":"é" }'
OLD, NEW, OTHER = (f"whsec_{base64.b64encode(bytes([n]) * 32).decode()}" for n in (1, 255, 3))
NOW = 1_800_000_000


def github(secret, at):
    digest = hmac.digest(secret.encode(), BODY.encode(), "sha256")
    return {"X-Hub-Signature-256": f"sha256={digest.hex()}"}


def shopify(secret, at, header="X-Shopify-Hmac-Sha256"):
    """Shopify's library only verifies, so it vouches for what is signed here."""
    signature = base64.b64encode(hmac.digest(secret.encode(), BODY.encode(), "sha256")).decode()
    headers = {"X-Shopify-Shop-Domain": "a.myshopify.com", header: signature}
    request = {"method": "POST", "url": "https://a.test/", "headers": headers, "body": BODY}
    assert ShopifyApp("id", secret).verify_webhook_req(request).ok
    return headers


def slack(secret, at):
    signature = SignatureVerifier(secret).generate_signature(timestamp=str(at), body=BODY)
    return {"X-Slack-Request-Timestamp": str(at), "X-Slack-Signature": signature}


def stripe(secret, at):
    return {"Stripe-Signature": WebhookSignature.generate_signature_header(BODY, secret, at)}


def standard(secret, at):
    signature = Webhook(secret).sign("msg_1", datetime.fromtimestamp(at, UTC), BODY)
    return {"webhook-id": "msg_1", "webhook-timestamp": str(at), "webhook-signature": signature}


TIMED = [slack, stripe, standard]
ALL = [github, shopify, *TIMED]


def refusal(sign, headers, body=BODY, secret=NEW):
    verifier = Verifier(Signature(scheme=sign.__name__, secret=secret), lambda: NOW * 1000)
    try:
        verifier.verify({k.lower().encode(): v.encode() for k, v in headers.items()}, body.encode())
    except Refusal as error:
        return str(error)
    return None


@pytest.mark.parametrize("sign", ALL)
async def test_either_secret_of_a_rotation_admits_and_no_other(workspace, sign):
    signature = {"scheme": sign.__name__, "secret": ["${secrets.old}", "${secrets.new}"]}
    secrets = {"old": "env:OLD", "new": "env:NEW"}
    workspace.define(secrets=secrets, input=http(auth={"signature": signature}))
    async with workspace.running(environ={"OLD": OLD, "NEW": NEW}) as live:
        proxied = {"X-Forwarded-For": "192.0.2.1"}
        answers = [
            await live.post(content=BODY, headers=sign(secret, int(time.time())) | proxied)
            for secret in (OLD, NEW, OTHER)
        ]
    assert [answer.status_code for answer in answers] == [202, 202, 401]
    assert len(workspace.units()) == 2


@pytest.mark.parametrize("sign", ALL)
def test_a_changed_body_and_a_missing_or_garbled_signature_are_refused(sign):
    headers = sign(NEW, NOW)
    assert refusal(sign, headers) is None
    assert refusal(sign, headers, BODY.replace("1.0", "1.1"))
    assert refusal(sign, {})
    for junk in ("", "é" * 64, "t=,v1=", "v1,"):
        assert refusal(sign, dict.fromkeys(headers, junk))


@pytest.mark.parametrize("sign", TIMED)
def test_a_signed_time_must_be_within_five_minutes(sign):
    for shift in (-300, 300):
        assert refusal(sign, sign(NEW, NOW + shift)) is None
    for shift in (-600, -301, 301):
        assert "5 minutes" in refusal(sign, sign(NEW, NOW + shift))
    freshened = {k: v.replace(str(NOW - 600), str(NOW)) for k, v in sign(NEW, NOW - 600).items()}
    assert "missing or wrong" in refusal(sign, freshened)


def test_one_valid_signature_among_several_is_enough():
    wrong, right = (stripe(secret, NOW)["Stripe-Signature"] for secret in (OTHER, NEW))
    assert refusal(stripe, {"Stripe-Signature": f"{wrong},v0=00,{right.split(',')[1]}"}) is None
    assert refusal(stripe, {"Stripe-Signature": right.replace("v1=", "v0=")})

    both = " ".join(standard(secret, NOW)["webhook-signature"] for secret in (OTHER, NEW))
    assert refusal(standard, standard(NEW, NOW) | {"webhook-signature": both}) is None
    assert refusal(standard, standard(NEW, NOW) | {"webhook-id": "msg_2"})


def test_the_other_names_of_the_headers_are_read():
    svix = {name.replace("webhook", "svix"): text for name, text in standard(NEW, NOW).items()}
    assert refusal(standard, svix) is None
    assert refusal(shopify, shopify(NEW, NOW, "Shopify-Hmac-Sha256")) is None


def test_the_example_that_github_publishes():
    digest = "757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17"
    headers = {"X-Hub-Signature-256": f"sha256={digest}"}
    assert refusal(github, headers, "Hello, World!", "It's a Secret to Everybody") is None


@pytest.mark.parametrize(
    ("scheme", "value"),
    [("github", ""), ("slack", " "), ("standard", "whsec_"), ("standard", "no base64!")],
)
async def test_an_unusable_secret_refuses_the_start(workspace, scheme, value):
    signature = {"scheme": scheme, "secret": ["${secrets.good}", "${secrets.bad}"]}
    secrets = {"good": "env:GOOD", "bad": "env:BAD"}
    workspace.define(secrets=secrets, input=http(auth={"signature": signature}))
    with pytest.raises(PipoError, match="auth"):
        await workspace.deliver(environ={"GOOD": NEW, "BAD": value})
