"""Launcher: `python cli.py ...` equals `hgdata ...`."""

from hgdata.commands.app import main

if __name__ == "__main__":
    main()
