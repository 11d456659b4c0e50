"""Turn obstore's errors, which differ only in their text, into ones with a type and a hint.

That text is never passed on: a server's answer may quote the request and its credentials.
"""

import re

from pipo_connectors.failures import StepError

__all__ = ["failure_of"]

_STATUS = re.compile(r"non-2xx status code: (\d{3})")
_CODE = re.compile(r"<Code>(\w{1,64})</Code>")
_CAUSE = re.compile(r'message: "([^"]{1,100})"|error: "(failed to lookup[^"]{0,100})"')
_CERTIFICATE = re.compile(r"InvalidCertificate\(\s*(\w+)")
_REGION_HINT = "set `region` to the bucket's own"
# No packet is to blame for these, so they count as an outage and keep the backlog from the DLQ.
_OF_THE_SETTINGS = {
    "InvalidAccessKeyId": ("does not know the access key", "check `access_key_id`"),
    "SignatureDoesNotMatch": ("refused the access key's secret", "check `secret_access_key`"),
    "ExpiredToken": ("says that the session token has expired", "renew it, then `pipo apply`"),
    "InvalidToken": ("refused the session token", "check `session_token`"),
    "RequestTimeTooSkewed": ("refused the request's time", "set this machine's clock"),
    "NoSuchBucket": ("has no bucket {bucket}", "create it, or check `bucket`"),
    "AuthorizationHeaderMalformed": ("refused the request's region", _REGION_HINT),
}
_STATUS_HINTS = {
    403: "let this key write and read there, in the bucket's policy",
    404: "check `endpoint` and `bucket`",
    501: "a server without conditional writes needs `mode: replace` with `key`",
}


def failure_of(text: str, endpoint: str, bucket: str) -> StepError:
    if status := _STATUS.search(text):
        code = found[1] if (found := _CODE.search(text)) else ""
        return _refusal(int(status[1]), code, endpoint, bucket)
    if "BareRedirect" in text:
        return StepError("connection", f"{bucket} is not at {endpoint}", hint=_REGION_HINT)
    if found := _CERTIFICATE.search(text):
        message = f"the certificate of {endpoint} is not trusted: {found[1]}"
        return StepError("connection", message, hint="point SSL_CERT_FILE at its authority")
    if re.search(r"kind: Timeout,", text):
        message = f"{endpoint} did not answer in time"
        return StepError("timeout", message, hint="check the server, or raise `timeout`")
    cause = f": {found[1] or found[2]}" if (found := _CAUSE.search(text)) else ""
    hint = "check `endpoint` and its scheme, and that the server is running"
    if f"{endpoint}/{bucket}".lower() not in text.lower():  # the request was for a role
        hint += "; with `identity: ambient`, check that this machine has one"
    return StepError("connection", f"cannot reach {endpoint}{cause}", hint=hint)


def _refusal(status: int, code: str, endpoint: str, bucket: str) -> StepError:
    if known := _OF_THE_SETTINGS.get(code):
        message = f"{endpoint} {known[0].format(bucket=bucket)}"
        return StepError("connection", message, hint=known[1], status=status)
    message = f"{endpoint} answered {status} {code}".rstrip() + f" for the bucket {bucket}"
    if code in ("EntityTooLarge", "KeyTooLongError"):
        return StepError("constraint", message, hint="make it smaller", status=status)
    hint = _STATUS_HINTS.get(status, "see the server's log")
    return StepError("status", message, hint=hint, status=status)
