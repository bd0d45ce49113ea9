"""A results folder that gets all of a run's files or none, and loses none of the user's."""

import hashlib
import json
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from filelock import FileLock

MANIFEST = ".lpc-run.json"
STAGING_PREFIX = ".lpc-staging-"


@contextmanager
def staged(
    target: Path, expected: Iterable[str], *, overwrite: bool = False, beside_others: bool = False
) -> Iterator[Path]:
    """Yield an empty folder, whose files move to ``target`` if the block succeeds.

    ``expected`` names the files to come, so that a clash is refused before the work starts.
    With ``beside_others`` the target may hold other files; none is replaced, and none recorded.
    """
    replaceable(target, expected, overwrite=overwrite, beside_others=beside_others)
    place, workplace = target.resolve(), _workplace(target)
    _remove_abandoned(workplace)
    with (
        TemporaryDirectory(prefix=STAGING_PREFIX, dir=workplace) as scratch,
        FileLock(Path(scratch, "lock")),
    ):
        new, old = Path(scratch, "new"), Path(scratch, "old")
        new.mkdir()
        old.mkdir()
        yield new

        if not beside_others:
            digests = {path.name: _digest(path) for path in sorted(new.iterdir())}
            (new / MANIFEST).write_text(json.dumps(digests, indent=1) + "\n")
        names = sorted(path.name for path in new.iterdir())
        # Checked again, since another run may have finished.
        earlier = replaceable(target, names, overwrite=overwrite, beside_others=beside_others)
        if place.exists():
            # The folder itself stays: it may hold other files, or be a shell's working folder.
            leaving = [(place / name, old / name) for name in earlier]
            _move_all(leaving + [(new / name, place / name) for name in names])
        else:
            place.parent.mkdir(parents=True, exist_ok=True)
            new.rename(place)


def _remove_abandoned(workplace: Path) -> None:
    """Delete the staging folders of killed runs, unless one holds results that it was replacing."""
    for old in workplace.glob(f"{STAGING_PREFIX}*/old"):
        with suppress(OSError):  # a live run holds its lock
            with FileLock(old.parent / "lock", blocking=False):
                old.rmdir()
            shutil.rmtree(old.parent)


def _workplace(target: Path) -> Path:
    """A folder from which a rename reaches the target: beside it, wherever that is possible."""
    place = target.resolve()
    existing = next(path for path in (place, *place.parents) if path.exists())
    if not existing.is_dir():
        raise ValueError(f"Cannot write to {target}, because {existing} is a file.")
    if not os.access(existing, os.W_OK):
        raise ValueError(f"Cannot write to {target}: permission denied.")
    if existing == place and os.access(place.parent, os.W_OK) and not os.path.ismount(place):
        return place.parent
    return existing


def replaceable(
    target: Path, incoming: Iterable[str], *, overwrite: bool = False, beside_others: bool = False
) -> list[str]:
    """The names of an earlier run's files. Refuses if anything else would be lost."""
    _workplace(target)
    if not target.is_dir():
        return []
    present = {path.name for path in target.iterdir() if not path.name.startswith(STAGING_PREFIX)}
    if beside_others:
        if taken := sorted(present.intersection(incoming)):
            raise ValueError(
                f"{target / taken[0]} already exists. Move it, or choose a new folder."
            )
        return []
    if present and not overwrite:
        raise ValueError(
            f"{target} is not empty. Choose another folder with --out, "
            "or add --overwrite to replace an earlier run's results."
        )
    recorded = _recorded(target / MANIFEST)
    ours = {name for name in present & set(recorded) if recorded[name] == _digest(target / name)}
    if clashes := sorted(present.intersection(incoming) - ours - {MANIFEST}):
        raise ValueError(
            f"{target / clashes[0]} was not written by lpc-run, or has been edited since. "
            "Move it, or choose another folder with --out."
        )
    return sorted(ours | (present & {MANIFEST}))


def _recorded(manifest: Path) -> dict[str, str]:
    try:
        return dict(json.loads(manifest.read_bytes()))
    except (FileNotFoundError, TypeError, ValueError):
        return {}  # Then no file counts as a run's, and none is replaced.


def _digest(path: Path) -> str:
    digest = hashlib.sha256()
    for part in [path, *sorted(path.rglob("*"))]:
        digest.update(os.fsencode(part.relative_to(path)))
        if part.is_file():
            with part.open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()


def _move_all(moves: list[tuple[Path, Path]]) -> None:
    """Make every move. After an error or an interrupt, undo those that were made."""
    begun = []
    try:
        for source, destination in moves:
            begun.append((source, destination))
            source.rename(destination)
    except BaseException:
        for source, destination in reversed(begun):
            if not source.exists():
                destination.rename(source)
        raise
