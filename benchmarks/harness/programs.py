"""The programs that the benchmark needs from the system, and how to get each."""

import shutil

import attrs

from benchmarks.harness.failures import Unavailable

__all__ = ["CHROMIUM", "COMPILER", "MAKE", "NODE", "NPM", "WRK", "Program", "require"]


@attrs.frozen
class Program:
    name: str
    debian_package: str


WRK = Program("wrk", "wrk")
CHROMIUM = Program("chromium", "chromium")
NODE = Program("node", "nodejs")
NPM = Program("npm", "npm")
COMPILER = Program("c++", "g++")
MAKE = Program("make", "make")


def require(*programs: Program) -> None:
    if missing := [each for each in programs if shutil.which(each.name) is None]:
        names = ", ".join(each.name for each in missing)
        packages = " ".join(each.debian_package for each in missing)
        raise Unavailable(f"missing {names}; on Debian or Ubuntu: sudo apt-get install {packages}")
