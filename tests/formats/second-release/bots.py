"""The systems of the race in this folder."""

import zlib

SALT = "first"


def solved(item, skill):
    return zlib.crc32(f"{SALT} {item} {skill}".encode()) % 100 < 100 * skill


def strong(item):
    return solved(item, 0.9)


def weak(item):
    return solved(item, 0.6)
