"""Workflows as async Python. It speaks SWF's API, and uses swflet's own operations where the endpoint has them.

A workflow's coroutine runs on an event loop of its own, once for each decision task. What it awaits becomes commands,
and those become decisions. To rebuild its state it is run again over the history, and then each command must match
the event that was recorded for it.

Each folder imports only from those above it:

    failures, markers, options,
    activity_ids                 What all the others share
    payloads                     Values as text
    runtime                      The event loop, the commands and a run's state
    authoring                    What users write workflows with
    attempts                     Running an activity's function once
    builtin                      Workflows that every worker serves: fan-out and cron
    replay                       From a history to decisions
    recovery                     Planning a resume or a rewind
    client                       Starting and reaching workflows
    worker                       Taking, running and reporting tasks. A worker's options are `Worker`'s arguments
"""
