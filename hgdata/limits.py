"""Limits past which input is refused. `docs/limits.md` states each of them."""

MAX_FILES = 20_000_000
MAX_FOLDER_DEPTH = 64
MAX_IMAGE_PIXELS = 250_000_000
MAX_LABEL_FILE_BYTES = 64 << 20
MAX_YAML_BYTES = 4 << 20
MAX_TABLE_BYTES = 4 << 30
MAX_RECORD_KEYS = 200
MAX_CLASSES = 100_000
MAX_PROBLEMS = 1_000
MAX_FOLDS = 1_000
MAX_SPLIT_ROWS = 25_000_000
MAX_PICTURES = 1_000

MAX_UNPACKED_BYTES = 4 << 40
MAX_UNPACK_RATIO = 200
# Small archives of text compress far beyond the ratio, and can do no harm.
UNPACK_RATIO_FREE_BYTES = 64 << 20
