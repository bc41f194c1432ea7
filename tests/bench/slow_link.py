"""A loopback TCP proxy that delays each direction: `slow_link.py PORT ROUND_TRIP_SECONDS`."""

import asyncio
import contextlib
import sys


async def carry(reader, writer, delay):
    loop, queue = asyncio.get_running_loop(), asyncio.Queue()

    async def deliver():
        while True:
            due, data = await queue.get()
            await asyncio.sleep(due - loop.time())
            if not data:
                return writer.close()
            writer.write(data)

    delivering = asyncio.create_task(deliver())
    with contextlib.suppress(ConnectionError):
        while data := await reader.read(1 << 18):
            queue.put_nowait((loop.time() + delay, data))
    queue.put_nowait((loop.time() + delay, b""))
    await delivering


async def main(port, round_trip):
    async def connect(reader, writer):
        await asyncio.sleep(round_trip)  # the TCP handshake
        far_reader, far_writer = await asyncio.open_connection("127.0.0.1", port)
        one_way = round_trip / 2
        await asyncio.gather(carry(reader, far_writer, one_way), carry(far_reader, writer, one_way))

    server = await asyncio.start_server(connect, "127.0.0.1", 0)
    print(server.sockets[0].getsockname()[1], flush=True)
    await asyncio.to_thread(sys.stdin.read)  # ends with its parent


if __name__ == "__main__":
    asyncio.run(main(int(sys.argv[1]), float(sys.argv[2])))
