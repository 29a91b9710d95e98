import copy
import pickle
import subprocess
import sys

import pytest
from cryptography.hazmat.primitives import serialization as formats
from cryptography.hazmat.primitives.asymmetric import ec

import modmill
from modmill import Key


def encoded(private, encoding=formats.Encoding.PEM, password=None):
    protection = formats.BestAvailableEncryption(password) if password else formats.NoEncryption()
    return private.private_bytes(encoding, formats.PrivateFormat.PKCS8, protection)


def test_ways_to_a_key(private, tmp_path, cpu, encrypt):
    secret, public = private.private_numbers(), private.public_key().public_numbers()
    (tmp_path / "clé.pem").write_bytes(encoded(private, password="pâss".encode()))
    keys = [
        Key.load(tmp_path / "clé.pem", password="pâss"),
        Key.parse(encoded(private, formats.Encoding.DER)),
        Key.parse("\ufeff" + encoded(private).decode().replace("\n", "\r\n")),
        Key.from_numbers(n=public.n, e=public.e, d=secret.d, p=secret.q, q=secret.p),
        Key.from_numbers(public.n, public.e, secret.d),
    ]
    for key in keys:
        assert (key.n, key.e, key.bits) == (public.n, 65537, 1024)
        assert cpu.decrypt(key, encrypt([b"m"])) == [b"m"]


def test_refused_keys(private, tmp_path, cpu):
    locked = encoded(private, password=b"right")
    for data, password, message in (
        (locked, None, "needs a password"),
        (locked, "wrong", "wrong password"),
        (b"", None, "empty"),
    ):
        with pytest.raises(modmill.InvalidKey, match=message):
            Key.parse(data, password)
    with pytest.raises(FileNotFoundError, match="absent.pem"):
        Key.load(tmp_path / "absent.pem")
    for other in (private.public_key(), ec.generate_private_key(ec.SECP256R1()), "key.pem"):
        with pytest.raises(TypeError, match="expected a modmill.Key or an RSAPrivateKey"):
            cpu.decrypt(other, [])


def test_no_repr_or_error_shows_a_secret(private, key, cpu, encrypt):
    numbers, pem = private.private_numbers(), encoded(private).decode()
    results = cpu.decrypt(key, encrypt([b"classified"]))
    future = cpu.submit(cpu.powmod, [numbers.d], 1, key.n)
    assert future.result() == [numbers.d]
    shown = [repr(item) for item in (key, cpu, results, results.statistics, future)]
    for mistake in (
        lambda: Key.load(pem),
        lambda: Key.parse(pem, ["classified"]),
        lambda: Key.from_numbers(key.n, key.e, numbers.d, numbers.p, str(numbers.q)),
        lambda: Key.from_numbers(key.n, key.e, numbers.d + 2, numbers.p, numbers.q),
        lambda: cpu.powmod([2], numbers.d, 7.0),
        lambda: cpu.sign(key, ["classified"]),
        lambda: pickle.dumps(key),
        lambda: copy.deepcopy(key),
    ):
        with pytest.raises((TypeError, ValueError)) as caught:
            mistake()
        shown.append(str(caught.value))
    for secret in (str(numbers.d)[:20], str(numbers.p)[:20], pem.splitlines()[5], "classified"):
        assert secret not in "\n".join(shown)


def test_the_flows_load_neither_the_extension_nor_numpy():
    script = "import sys, modmill.cli; print({'modmill._native', 'numpy'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"
