"""Hash and check passwords with argon2id. Each call blocks, and takes 64 MiB meanwhile."""

import unicodedata

__all__ = ["LONGEST", "SHORTEST", "hash_password", "is_password"]

SHORTEST = 10
LONGEST = 1024


def hash_password(password: str) -> str:
    from argon2 import PasswordHasher

    return PasswordHasher().hash(_encoded(password))


def is_password(password: str, password_hash: str) -> bool:
    from argon2 import PasswordHasher
    from argon2.exceptions import VerificationError

    try:
        return PasswordHasher().verify(password_hash, _encoded(password))
    except VerificationError:
        return False


def _encoded(password: str) -> bytes:
    """One keyboard sends é as one character, and another as two."""
    return unicodedata.normalize("NFC", password).encode(errors="surrogatepass")
