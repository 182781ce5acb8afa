"""Workflows that every worker serves."""

from typing import Any

from swflet.flow.authoring.definitions import Workflow
from swflet.flow.builtin.cron import scheduler
from swflet.flow.builtin.fan_out import batch, first_batch

WORKFLOWS: tuple[Workflow[..., Any], ...] = (first_batch, batch, scheduler)
