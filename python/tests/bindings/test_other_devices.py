"""The daemon and the virtual card. test_install.py covers rtl."""

import asyncio
import hashlib
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric.padding import PKCS1v15
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

import modmill


@pytest.fixture
def socket(build_folder, key_file):
    with tempfile.TemporaryDirectory() as folder:  # a socket's path must be short
        path = Path(folder) / "socket"
        command = [build_folder / "modmill", "serve", "--socket", path, "--key", key_file, "--device", "cpu"]
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as daemon:
            try:
                assert any("listening on" in line for line in daemon.stderr)
                yield path
            finally:
                daemon.terminate()


def test_the_daemon_uses_a_key_that_it_holds(socket, build_folder, private, encrypt):
    der = private.public_key().public_bytes(Encoding.DER, PublicFormat.SubjectPublicKeyInfo)
    fingerprint = hashlib.sha256(der).hexdigest()
    with modmill.Accelerator(socket=socket) as daemon:
        key = daemon.key("web")
        assert (daemon.device, list(daemon.keys())) == ("daemon", ["web"])
        assert (
            key.fingerprint == daemon.key().fingerprint == daemon.key(fingerprint).fingerprint == fingerprint
        )
        assert not key.is_private

        results = daemon.decrypt(key, [*encrypt([b"m"]), bytes(128)])
        assert (results[0], list(results.errors), results.statistics.operations) == (b"m", [1], 2)
        assert daemon.sign(key, [b"m"], "pkcs1") == [private.sign(b"m", PKCS1v15(), hashes.SHA256())]

        async def one_by_one(ciphertexts):
            return await asyncio.gather(*(daemon.submit(daemon.decrypt, key, [c]) for c in ciphertexts))

        messages = [b"%d" % number for number in range(100)]
        assert asyncio.run(one_by_one(encrypt(messages))) == [[message] for message in messages]
    counts = json.loads(subprocess.check_output([build_folder / "modmill", "stats", "--socket", socket]))
    assert (counts["commands"]["decrypt_oaep"], counts["commands"]["sign_pkcs1"]) == (102, 1)


def test_what_the_daemon_refuses(socket, cpu):
    daemon = modmill.Accelerator(device="daemon", socket=socket)
    with pytest.raises(ValueError, match="no key called 'mail'; it holds web"):
        daemon.key("mail")
    with pytest.raises(ValueError, match="key"):
        daemon.sign(modmill.Key.generate(1024), [b"m"])
    with pytest.raises(ValueError, match="only decrypts and signs"):
        daemon.mulmod([2], [3], 7)
    with pytest.raises(modmill.InvalidKey):
        cpu.sign(daemon.key(), [b"m"])
    with pytest.raises(FileNotFoundError, match="cannot reach the daemon"):
        modmill.Accelerator(socket=socket.with_name("absent"))


@pytest.mark.slow
def test_a_card_with_a_faulty_unit(build_folder):
    launcher = build_folder / "modmill-virtual-card"
    if not launcher.exists():
        pytest.skip("the virtual card needs Debian 12's libxrt-dev")
    script = """
import modmill
key, numbers = modmill.Key.generate(160), range(2, 800)
with modmill.Accelerator() as card:
    results = card.decrypt(key, [pow(x, key.e, key.n).to_bytes(20, "big") for x in numbers], "none")
    assert results == [x.to_bytes(20, "big") for x in numbers]
    assert results.statistics.check_failures > 0 and results.statistics.cycles is None
    print(card.device, len(card.units))
"""
    card = ["--kernel", "batch:operand_bits=96,pes=3,cores=2", "--units", "2", "--fault", "corrupt:1"]
    printed = subprocess.check_output([launcher, *card, "--", sys.executable, "-c", script], text=True)
    assert printed == "xrt 2\n"
