"""Label Studio's JSON export, which has a record for each task, with its annotations inside."""

from typing import Any


def is_export(records: list[dict]) -> bool:
    return bool(records) and all(
        isinstance(task.get("data"), dict) and isinstance(task.get("annotations"), list)
        for task in records
    )


def annotation_rows(name: str, tasks: list[dict]) -> list[dict[str, Any]]:
    """For each annotation: the ``task``, the ``annotator``, the task's data, and each answer."""
    lines = []
    for task in tasks:
        for annotation in task["annotations"] or [{}]:
            try:
                who, answers = annotation.get("completed_by"), _answers(annotation)
            except (AttributeError, KeyError, TypeError):
                raise ValueError(
                    f"{name} has a damaged annotation in task {task.get('id')}."
                ) from None
            if isinstance(who, dict):
                who = who.get("email") or who.get("id")
            own = {
                "task": task.get("id"),
                "annotator": f"user {who}" if isinstance(who, int) else who,
            }
            lines.append((own | answers, task["data"]))
    # A sheet that was imported brings its earlier verdicts, which belong with the new ones.
    taken = {key for own, _ in lines for key in own} - {"verdict"}
    return [
        {f"data.{k}" if k in taken else k: v for k, v in data.items()} | own for own, data in lines
    ]


def _answers(annotation: dict[str, Any]) -> dict[str, list]:
    """By the name of each control. A cancelled annotation has none."""
    answers: dict[str, list] = {}
    for result in [] if annotation.get("was_cancelled") else annotation.get("result", []):
        if "value" in result:  # a relation between two regions has no value
            kind = "text" if result["type"] == "textarea" else result["type"]
            answers.setdefault(result["from_name"], []).append(result["value"].get(kind))
    return answers
