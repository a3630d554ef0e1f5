"""Opens a pseudo-terminal, prints its path, and then copies the standard input to it."""

import os
import tty


def main() -> None:
    master, slave = os.openpty()
    tty.setraw(slave)
    print(os.ttyname(slave), flush=True)
    while data := os.read(0, 4096):
        os.write(master, data)


main()
