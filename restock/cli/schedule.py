"""`restock schedule`: the job, on its cron schedule."""

from typing import TYPE_CHECKING

import click

from restock.cli.options import config_option

if TYPE_CHECKING:
    from restock.config.settings import Settings


@click.command("schedule")
@config_option
def command(settings: "Settings") -> None:
    """Run the job on its cron schedule, until stopped.

    If the last scheduled run was missed, one starts at once. While another run holds the lock, it tries each minute.
    A run that is killed, or is still going at the next start, is reported to the webhook. SIGTERM or Ctrl-C stops the
    run, gives it 8 s to record that, and exits with 0.

    \b
    Example:
      restock schedule --config /config/config.yaml
    """
    from restock.job.schedule import serve

    serve(settings, click.get_current_context().params["config"])
