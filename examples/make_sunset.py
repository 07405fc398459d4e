"""Prints sunset.png: a synthetic picture with smooth gradients, which a small palette finds hard."""

import math
import struct
import sys
import zlib

WIDTH, HEIGHT = 360, 240


def color(x: int, y: int) -> bytes:
    for number, (level, wave) in enumerate([(205, 47), (180, 31), (160, 23)]):
        if y > level + 9 * math.sin(x / wave + number) + 3 * math.sin(x / 9):
            return bytes([25 + 35 * number, 30 + 15 * number + y // 12, 55 + 25 * number])
    glow = min(1, 28 / (1 + math.hypot(x - 230, y - 125))) ** 1.5
    sky = (min(50 + 1.25 * y, 255), 70 + 0.35 * y, 160 - 0.45 * y)
    return bytes(round(own + glow * (sun - own)) for own, sun in zip(sky, (255, 240, 190), strict=True))


def chunk(kind: bytes, body: bytes) -> bytes:
    return struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))


def main() -> None:
    rows = b"".join(b"\0" + b"".join(color(x, y) for x in range(WIDTH)) for y in range(HEIGHT))
    header = chunk(b"IHDR", struct.pack(">IIBBBBB", WIDTH, HEIGHT, 8, 2, 0, 0, 0))
    pixels = chunk(b"IDAT", zlib.compress(rows, 9))
    sys.stdout.buffer.write(b"\x89PNG\r\n\x1a\n" + header + pixels + chunk(b"IEND", b""))


if __name__ == "__main__":
    main()
