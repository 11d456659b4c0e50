"""Rules that keep secrets declared, inside `with:` blocks and out of the file's text."""

import re
from collections.abc import Iterator

from pipo_lang.checking.findings import Finding
from pipo_lang.checking.subject import Subject
from pipo_lang.checking.suggestions import nearest
from pipo_lang.diagnostics import KeyPath
from pipo_lang.expressions.syntax import variables_in
from pipo_lang.wording import dotted, quoted

_CREDENTIAL_KEY = re.compile(
    r"token|secret|password|passwd|api[_-]?key|authorization|credential", re.IGNORECASE
)
_CREDENTIAL = re.compile(
    r"Bearer\s+[A-Za-z0-9._~+/-]{12,}"
    r"|sk-[A-Za-z0-9_-]{12,}"
    r"|gh[pousr]_[A-Za-z0-9]{20,}"
    r"|xox[abpr]-[A-Za-z0-9-]{10,}"
    r"|AKIA[A-Z0-9]{16}"
)
_REFERENCES = {
    "env": (r"env:[^\s=]+", "env:NAME"),
    "file": (r"file:\S.*", "file:/path/to/secret"),
    "keyring": (r"keyring:[^/\s][^/\n]*/.+", "keyring:service/name"),
    "op": (r"op://[^/\n]+(/[^/\n]+){2,3}", "op://vault/item/field"),
}


def are_declared(subject: Subject) -> Iterator[Finding]:
    declared = subject.pipeline.secrets
    for site in subject.sites:
        for name in site.members_of("secrets") if "secrets" in site.variables else ():
            if name not in declared:
                close = nearest(name, declared)
                yield Finding(
                    "P013",
                    site.path,
                    f"the secret {quoted(name)} is not declared",
                    hint=f"did you mean {quoted(close)}?"
                    if close
                    else "add it to the top-level 'secrets', with a reference such as env:NAME",
                )


def stay_in_settings(subject: Subject) -> Iterator[Finding]:
    for site in subject.sites:
        if "secrets" in site.variables:
            continue
        if any("secrets" in variables_in(use.tree) for use in site.uses):
            yield Finding(
                "P051",
                site.path,
                "secrets cannot be read here",
                hint="use a secret only in a connector's `with` block",
            )


def are_not_written_out(subject: Subject) -> Iterator[Finding]:
    for site in subject.sites:
        if site.form == "setting" and _looks_like_credential(site.path, site.text):
            yield Finding(
                "P050",
                site.path,
                f"{dotted(site.path)} looks like a credential written into the file",
                hint="declare it under the top-level 'secrets' and write \"${secrets.<name>}\"",
            )


def references_are_whole(subject: Subject) -> Iterator[Finding]:
    for name, reference in subject.pipeline.secrets.items():
        pattern, form = _REFERENCES[reference.partition(":")[0]]
        if "${" in reference or not re.fullmatch(pattern, reference):
            # Never the reference itself: a malformed one may be the secret, pasted by mistake.
            yield Finding(
                "P073",
                ("secrets", name),
                f"the reference of the secret {quoted(name)} is malformed",
                hint=f"write {form}, with no template",
            )


def _looks_like_credential(path: KeyPath, text: str) -> bool:
    if "${" in text or not text.strip():
        return False
    key = "secret" if path[-3:-1] == ("signature", "secret") else str(path[-1])
    is_reference = text.startswith(("op://", "env:", "file:", "keyring:"))
    if _CREDENTIAL_KEY.search(key) and key != "token_url" and not is_reference:
        return True
    return bool(_CREDENTIAL.fullmatch(text.strip()))
