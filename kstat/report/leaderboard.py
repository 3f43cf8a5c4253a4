"""What a leaderboard's MLflow run holds."""

from kstat.report.answers import Answer
from kstat.report.escaping import for_markdown
from kstat.report.formats import as_markdown
from kstat.report.overview import tables


def leaderboard_files(answer: Answer) -> dict[str, bytes]:
    texts = {"html": answer.to_html(), "csv": answer.to_csv(), "md": answer.to_markdown()}
    return {f"leaderboard.{ending}": text.encode() for ending, text in texts.items()}


def description(answer: Answer) -> str:
    """The verdict and the headline table, as Markdown."""
    return f"{for_markdown(answer.headline)}\n\n{as_markdown(tables(answer)[:1])}"
