"""Files encrypted by the real sops, for a key made by the real age."""

import subprocess

from tests.support.tools import find_tool

AS_FOR_FLUX = ("--encrypted-regex", "^(data|stringData)$")


class AgeKey:
    def __init__(self, file):
        self.file, keygen = file, find_tool("age-keygen")
        subprocess.run([keygen, "-o", file], check=True, capture_output=True)
        self.recipient = subprocess.check_output([keygen, "-y", file], text=True).strip()

    def encrypt(self, file, *options):
        command = [find_tool("sops"), "--encrypt", "--age", self.recipient, *options, "--in-place"]
        subprocess.run([*command, file], check=True, cwd=file.parent)
        return file

    def install(self, home):
        """Where sops looks by itself."""
        place = home / ".config/sops/age/keys.txt"
        place.parent.mkdir(parents=True, exist_ok=True)
        place.write_bytes(self.file.read_bytes())
        return place
