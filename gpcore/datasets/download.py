"""Fetch a raw file from its publisher or from GPCORE_MIRROR, whole and checked or not at all."""

import os
import shutil
import tempfile
from http import HTTPStatus
from pathlib import Path

import pooch
import requests

from gpcore.datasets.catalogue import RawFile
from gpcore.datasets.checksums import find_fault

RETRIES = 3


class DownloadError(RuntimeError):
    """A file could not be fetched. The message names it and says what to do."""


def fetch(raw_file: RawFile, destination: str | Path) -> None:
    """Write `raw_file` to the file `destination`. With a mirror set, only the mirror is asked."""
    mirror = os.environ.get("GPCORE_MIRROR")
    source = f"{mirror.rstrip('/')}/{raw_file.name}" if mirror else raw_file.url
    try:
        if mirror and not mirror.startswith(("http://", "https://")):
            copy = Path(source.removeprefix("file://")).expanduser()
            if not copy.is_file():
                raise DownloadError("there is no such file")
            _check(raw_file, copy)
            _install(copy, Path(destination))
        else:
            with tempfile.TemporaryDirectory() as scratch:
                _install(_download(raw_file, source, scratch), Path(destination))
    except (DownloadError, ValueError, requests.RequestException) as error:
        advice = (
            f"Check GPCORE_MIRROR and put a copy of {raw_file.url} there as {raw_file.name}, or "
            "unset GPCORE_MIRROR to download from the publisher."
            if mirror
            else "Check the network and try again, or get the file another way, put it in a "
            f"folder as {raw_file.name} and set GPCORE_MIRROR to that folder."
        )
        message = f"Could not fetch {raw_file.name} from {source}: {_reason(error)}. {advice}"
        raise DownloadError(message) from None
    except OSError as error:
        raise DownloadError(
            f"Could not copy {raw_file.name} to {destination}: {error}. "
            "Check the free space and the permissions, and try again."
        ) from None


def _download(raw_file: RawFile, url: str, folder: str) -> Path:
    # pooch tries again after a ValueError or a requests error, but not after a DownloadError.
    def download_and_check(url: str, path: str, fetcher: pooch.Pooch) -> None:
        try:
            pooch.HTTPDownloader(chunk_size=1 << 16)(url, path, fetcher)
        except requests.HTTPError as error:
            if error.response is not None and error.response.status_code == HTTPStatus.NOT_FOUND:
                raise DownloadError("there is no such file (404)") from None
            raise
        _check(raw_file, Path(path))

    name = raw_file.name
    fetcher = pooch.Pooch(folder, "", {name: None}, urls={name: url}, retry_if_failed=RETRIES)
    return Path(fetcher.fetch(name, downloader=download_and_check))


def _check(raw_file: RawFile, path: Path) -> None:
    if fault := find_fault(raw_file, path):
        raise ValueError(fault)


def _install(copy: Path, destination: Path) -> None:
    destination.parent.mkdir(parents=True, exist_ok=True)
    # A fixed name, so that the next attempt replaces whatever a killed one left.
    partial = destination.with_name(f"{destination.name}.partial")
    try:
        shutil.copyfile(copy, partial)
        partial.replace(destination)
    finally:
        partial.unlink(missing_ok=True)


def _reason(error: Exception) -> str:
    if isinstance(error, requests.HTTPError) and error.response is not None:
        return f"the server answered {error.response.status_code} {error.response.reason}"
    if isinstance(error, requests.exceptions.ChunkedEncodingError):
        return "the download was cut short"
    if isinstance(error, requests.exceptions.SSLError):
        return f"the secure connection failed ({error})"
    if isinstance(error, requests.ConnectionError | requests.Timeout):
        return "the host is unreachable or stopped answering"
    return str(error)
