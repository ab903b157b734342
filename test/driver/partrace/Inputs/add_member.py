"""Usage: add_member.py ZIP NAME OCTAL_MODE"""

import sys
import zipfile

member = zipfile.ZipInfo(sys.argv[2])
member.external_attr = int(sys.argv[3], 8) << 16
with zipfile.ZipFile(sys.argv[1], "a") as pack:
    pack.writestr(member, "..")
