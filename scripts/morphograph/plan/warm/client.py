"""`client.py ADDRESS COMMAND...` stands in for a job, and ends with its status. It must start in milliseconds."""

import json
import os
import select
import socket
import sys

OUTPUT_STREAMS = (1, 2)
SERVER_LOST = 1
INTERRUPTED_STATUS = 130
SECONDS_TO_STOP = 5


def main(address: str, *command: str) -> int:
    """Have the server run `python script.py`. Any other command, or any at all without a server, runs as it is."""
    with socket.socket(socket.AF_UNIX) as connection:
        is_script = len(command) == 2 and command[0] == sys.executable
        if not is_script or connection.connect_ex(address):
            os.execvp(command[0], command)
        request = {"script": command[1], "folder": os.getcwd(), "variables": dict(os.environ)}
        socket.send_fds(connection, [b"\n"], OUTPUT_STREAMS)
        connection.sendall(json.dumps(request).encode() + b"\n")
        try:
            return int(connection.makefile().readline() or SERVER_LOST)
        except KeyboardInterrupt:
            # The job has had the same signal, and notes it. Once the connection closes, the server kills the job.
            select.select([connection], [], [], SECONDS_TO_STOP)
            return INTERRUPTED_STATUS


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
