"""Which authorities a TLS connection trusts."""

import ssl
from collections.abc import Mapping

import certifi

from pipo_connectors.failures import StepError

__all__ = ["trust_authorities"]


def trust_authorities(context: ssl.SSLContext, environ: Mapping[str, str]) -> ssl.SSLContext:
    """Those that SSL_CERT_FILE or SSL_CERT_DIR name, or else the usual ones and the system's."""
    file, folder = environ.get("SSL_CERT_FILE") or None, environ.get("SSL_CERT_DIR") or None
    try:
        if file or folder:
            context.load_verify_locations(file, folder)
        else:
            context.load_verify_locations(certifi.where())
            context.load_default_certs()
    except OSError as error:
        raise StepError(
            "connection",
            f"the certificates in {file or folder} cannot be read: {error.strerror}",
            hint="point SSL_CERT_FILE at a PEM file, or unset it",
        ) from None
    return context
