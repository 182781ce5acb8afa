"""`swflet console`."""

import click

import swflet
from swflet.cli.options.connection import chosen_session, connection_options, payloads_option


@click.command()
@connection_options
@payloads_option
@click.option("--port", default=0, type=click.IntRange(0, 65535), help="0 picks a free one.")
def console(*, endpoint: str | None, profile: str | None, region: str | None, payloads: str | None, port: int) -> None:
    """Serve the web console on this machine, for Amazon SWF or any swflet."""
    import asyncio
    import socket
    from contextlib import suppress

    from swflet.cli.advice import explaining_setup_errors
    from swflet.console.server import serve

    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        raise click.ClickException(f"Cannot listen on port {port}: {error.strerror}. Choose another --port.") from None
    with listener, explaining_setup_errors(), suppress(KeyboardInterrupt):
        client = swflet.Client(endpoint=endpoint, session=chosen_session(profile, region), payloads=payloads)

        # Printed and not opened: other users could read the secret from a browser's command line.
        def announce(link: str) -> None:
            click.echo(f"The console for {client.endpoint} is at\n\n  {link}\n")
            click.echo("Whoever has that link acts with your credentials. Ctrl-C stops it.")

        asyncio.run(serve(client, listener, announce))
