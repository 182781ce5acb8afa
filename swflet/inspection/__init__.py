"""What the console and the command line find out about a domain. It works with any endpoint."""

from swflet.inspection import diagnosis, search
from swflet.inspection.backlogs import TaskList, task_lists
from swflet.inspection.runs import readable, run_again

__all__ = ["TaskList", "diagnosis", "readable", "run_again", "search", "task_lists"]
