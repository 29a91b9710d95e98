"""Paddings and hashes, given by name or as objects of the `cryptography` package.

Those objects are known by their `name`, so the package need not be installed. It has no public way to read a
label, a salt's length or MGF1's hash; the tests would notice a change in the private ones.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, TypeAlias

from modmill import _native

if TYPE_CHECKING:
    from cryptography.hazmat.primitives.asymmetric.padding import AsymmetricPadding
    from cryptography.hazmat.primitives.hashes import HashAlgorithm

Padding: TypeAlias = "str | AsymmetricPadding"
Hash: TypeAlias = "str | HashAlgorithm"

_PADDINGS = {"EME-OAEP": "oaep", "EMSA-PSS": "pss", "EMSA-PKCS1-v1_5": "pkcs1"}


def _name(choice: object, kind: str) -> str:
    name = choice if isinstance(choice, str) else getattr(choice, "name", None)
    if not isinstance(name, str):
        raise TypeError(f"a {kind} is a name or an object from cryptography, not {type(choice).__name__}")
    return _PADDINGS.get(name, name.lower())


def _refuse(reason: str, **options: object) -> None:
    if given := [name for name, value in options.items() if value is not None]:
        raise ValueError(f"{' and '.join(given)} cannot be given {reason}")


def encryption(
    padding: Any, oaep_hash: Hash | None, mgf1_hash: Hash | None, label: bytes | None
) -> _native.EncryptionScheme:
    name = _name(padding, "padding")
    if name != "oaep":
        _refuse(f"with the padding {name}", oaep_hash=oaep_hash, mgf1_hash=mgf1_hash, label=label)
    elif not isinstance(padding, str):
        _refuse("beside an OAEP object", oaep_hash=oaep_hash, mgf1_hash=mgf1_hash, label=label)
        oaep_hash, mgf1_hash, label = padding._algorithm, padding._mgf._algorithm, padding._label
    digest = _name(oaep_hash or "sha256", "hash")
    mask = _name(mgf1_hash or digest, "hash")
    return _native.EncryptionScheme(name, digest, mask, b"" if label is None else label)


def _salt_length(pss: Any, key_bits: int, digest: str) -> int | None:
    if isinstance(pss._salt_length, int):
        return pss._salt_length
    if pss._salt_length is pss.DIGEST_LENGTH:
        return None
    if pss._salt_length is pss.MAX_LENGTH:
        return max(0, (key_bits + 6) // 8 - _native.digest_size(digest) - 2)  # RFC 8017, 9.1.1, step 3
    raise ValueError("PSS.AUTO is for verifying; a signature needs a salt length")


def signature(
    key_bits: int,
    padding: Any,
    algorithm: Any,
    mgf1_hash: Hash | None,
    salt_length: int | None,
    prehashed: bool,
) -> _native.SignatureScheme:
    if type(algorithm).__name__ == "Prehashed":
        algorithm, prehashed = algorithm._algorithm, True
    name, digest = _name(padding, "padding"), _name(algorithm, "hash")
    if name != "pss":
        _refuse(f"with the padding {name}", mgf1_hash=mgf1_hash, salt_length=salt_length)
    elif not isinstance(padding, str):
        _refuse("beside a PSS object", mgf1_hash=mgf1_hash, salt_length=salt_length)
        mgf1_hash, salt_length = padding._mgf._algorithm, _salt_length(padding, key_bits, digest)
    return _native.SignatureScheme(name, digest, _name(mgf1_hash or digest, "hash"), salt_length, prehashed)
