"""Moving a rendered report into its sweep directory without replacing the user's edits."""

from pathlib import Path

from fraudlab.atomic_io import read_json, write_json
from fraudlab.persistence.output_checksums import compute_checksum

# Inside the sweep directory, so that a copy of the directory can be rendered again too.
_CHECKSUMS_FILE_NAME = ".report-checksums.json"


def publish_report(staging_directory: Path, sweep_directory: Path, *, force: bool) -> list[Path]:
    """Move every staged file, and return the edited files that were not replaced."""
    checksums_path = sweep_directory / _CHECKSUMS_FILE_NAME
    has_checksums = checksums_path.is_file()
    checksums: dict[str, str] = read_json(checksums_path) if has_checksums else {}
    # Version 0.1.0 recorded no checksums, so edits to its reports cannot be detected.
    replace_all = force or (not has_checksums and (sweep_directory / "report.html").is_file())
    edited_paths = []
    try:
        for staged_path in sorted(path for path in staging_directory.rglob("*") if path.is_file()):
            name = staged_path.relative_to(staging_directory).as_posix()
            target_path = sweep_directory / name
            checksum = compute_checksum(staged_path)
            needs_check = target_path.exists() and not replace_all
            if needs_check and compute_checksum(target_path) not in (checksums.get(name), checksum):
                edited_paths.append(target_path)
                continue
            target_path.parent.mkdir(exist_ok=True)
            staged_path.replace(target_path)
            checksums[name] = checksum
    finally:
        write_json(checksums_path, checksums)
    return edited_paths


def format_edited_file_warning(path: Path) -> str:
    return f"{path} has your edits and was not updated. `fraudlab report --force` replaces it."
