"""libraries.py LIBRARY FOLDER [asyncio]: loads 450 copies of a library, as a large application does."""
import ctypes
import shutil
import sys

for number in range(450):
    ctypes.CDLL(shutil.copy(sys.argv[1], f"{sys.argv[2]}/copy{number}.so"))
if sys.argv[3:]:
    __import__("asyncio")
print("ready", flush=True)
sys.stdin.read()
