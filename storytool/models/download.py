"""Fetch a base model's files from the Hugging Face hub. Nothing else uses the network."""

import errno
import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from storytool.errors import ModelError
from storytool.models.manifest import BaseName
from storytool.progress import Progress


def fetch_files(name: BaseName, files: Sequence[str], progress: Progress) -> Path:
    """The folder that holds `files`. Those already in the hub's cache cost no request."""
    if name.revision is None:
        if missing := [file for file in files if not Path(name.source, file).is_file()]:
            raise ModelError(f"The base model's folder {name.source} has no {missing[0]}.")
        return Path(name.source)

    import huggingface_hub
    from huggingface_hub.errors import HTTPError
    from tqdm import tqdm

    class Relay(tqdm):
        def __init__(self, *args: Any, **options: Any) -> None:
            super().__init__(
                total=options.get("total"), initial=options.get("initial", 0), disable=True
            )

        def update(self, n: float | None = 1) -> None:
            self.n += n or 0
            if self.total:
                progress.update(f"Downloading {name.source}", self.n, self.total, in_bytes=True)

        # Without these two, a Xet download would make a second bar for the same file.
        def update_transfer(self, n: float) -> None: ...

        def set_transfer_postfix_str(self, text: str, refresh: bool = False) -> None: ...

    # Its warnings about retries and tokens would bury the one line that matters.
    huggingface_hub.logging.set_verbosity(logging.ERROR)
    try:
        paths = [
            huggingface_hub.hf_hub_download(
                name.source, file, revision=name.revision, tqdm_class=Relay
            )
            for file in files
        ]
    except (OSError, HTTPError, RuntimeError) as error:
        if getattr(error, "errno", None) == errno.ENOSPC:
            raise ModelError(
                f"The disk filled while downloading {name.source}. Free some space in "
                f"{huggingface_hub.constants.HF_HUB_CACHE} and try again."
            ) from error
        raise ModelError(
            f"Could not download {name.source} ({type(error).__name__}). The first run needs "
            "the network: check the connection to huggingface.co and try again."
        ) from error
    return Path(paths[0]).parent
