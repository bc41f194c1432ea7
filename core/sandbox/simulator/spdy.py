"""Just enough of a SPDY/3.1 server for `kubectl port-forward`.

For each local connection the client opens an error stream and then a data stream, which share a
request ID. Kubernetes uses no flow control.
"""

from __future__ import annotations

import asyncio
import contextlib
import struct
import zlib
from collections.abc import Iterator

from core.sandbox.simulator import forwards

_SYN_STREAM, _SYN_REPLY, _RST_STREAM, _PING = 1, 2, 3, 6
_CONTROL, _VERSION, _FIN = 0x8000_0000, 3, 1

# The compression dictionary that the SPDY/3 protocol prescribes for headers.
_WORDS = (
    b"options,head,post,put,delete,trace,accept,accept-charset,accept-encoding,accept-language"
    b",accept-ranges,age,allow,authorization,cache-control,connection,content-base,content-enc"
    b"oding,content-language,content-length,content-location,content-md5,content-range,content"
    b"-type,date,etag,expect,expires,from,host,if-match,if-modified-since,if-none-match,if-ran"
    b"ge,if-unmodified-since,last-modified,location,max-forwards,pragma,proxy-authenticate,pro"
    b"xy-authorization,range,referer,retry-after,server,te,trailer,transfer-encoding,upgrade,u"
    b"ser-agent,vary,via,warning,www-authenticate,method,get,status,200 OK,version,HTTP/1.1,ur"
    b"l,public,set-cookie,keep-alive,origin"
)
_TEXT = (
    b"1001012012022052063003023033043053063074024054064074084094104114124134144154164175025045"
    b"05203 Non-Authoritative Information204 No Content301 Moved Permanently400 Bad Request401"
    b" Unauthorized403 Forbidden404 Not Found500 Internal Server Error501 Not Implemented503 S"
    b"ervice UnavailableJan Feb Mar Apr May Jun Jul Aug Sept Oct Nov Dec 00:00:00 Mon, Tue, We"
    b"d, Thu, Fri, Sat, Sun, GMTchunked,text/html,image/png,image/jpg,image/gif,application/xm"
    b"l,application/xhtml+xml,text/plain,text/javascript,publicprivatemax-age=gzip,deflate,sdc"
    b"hcharset=utf-8charset=iso-8859-1,utf-,*,enq=0."
)
_DICTIONARY = b"".join(struct.pack("!I", len(word)) + word for word in _WORDS.split(b",")) + _TEXT

_UPGRADED = (
    b"HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: SPDY/3.1\r\n"
    b"X-Stream-Protocol-Version: portforward.k8s.io\r\n\r\n"
)


def is_port_forward(request_head: bytes) -> bool:
    path = request_head.split()[1]
    return path.startswith(b"/portForward/") and b"\nupgrade: spdy/3.1" in request_head.lower()


def _strings(block: bytes) -> Iterator[str]:
    position = 4  # past the number of pairs
    while position < len(block):
        end = position + 4 + int.from_bytes(block[position : position + 4])
        yield block[position + 4 : end].decode()
        position = end


class PortForward:
    def __init__(self, request_head: bytes, writer: asyncio.StreamWriter) -> None:
        path = request_head.split()[1].decode().partition("?")[0]
        self._namespace, self._pod = path.split("/")[2:4]
        self._writer = writer
        self._inflate = zlib.decompressobj(zdict=_DICTIONARY)
        self._deflate = zlib.compressobj(zdict=_DICTIONARY)
        self._error_streams: dict[str, int] = {}
        self._targets: dict[int, asyncio.StreamWriter] = {}
        self._relays: set[asyncio.Task[None]] = set()

    async def serve(self, reader: asyncio.StreamReader) -> None:
        self._writer.write(_UPGRADED)
        try:
            while True:
                first, second = struct.unpack("!II", await reader.readexactly(8))
                body = await reader.readexactly(second & 0xFFFFFF)
                if first & _CONTROL:
                    await self._obey(first & 0xFFFF, body)
                elif target := self._targets.get(first):
                    with contextlib.suppress(OSError):
                        if body:
                            target.write(body)
                            await target.drain()
                        if second >> 24 & _FIN:
                            target.write_eof()
        finally:
            for target in self._targets.values():
                target.close()

    async def _obey(self, kind: int, body: bytes) -> None:
        stream = int.from_bytes(body[:4])
        if kind == _PING:
            self._control(_PING, body)
        elif kind == _RST_STREAM and (target := self._targets.pop(stream, None)):
            target.close()
        elif kind == _SYN_STREAM:
            strings = _strings(self._inflate.decompress(body[10:]))
            headers = dict(zip(strings, strings, strict=True))
            no_headers = self._deflate.compress(bytes(4)) + self._deflate.flush(zlib.Z_SYNC_FLUSH)
            self._control(_SYN_REPLY, body[:4] + no_headers)
            request = headers.get("requestid", "")
            if headers.get("streamtype") == "error":
                self._error_streams[request] = stream
            elif errors := self._error_streams.pop(request, None):
                await self._connect(int(headers.get("port", "0")), stream, errors)

    async def _connect(self, port: int, stream: int, errors: int) -> None:
        try:
            source, self._targets[stream] = await forwards.connect(self._namespace, self._pod, port)
        except ConnectionError as error:
            self._data(errors, str(error).encode())
            self._end(stream, errors)
            return
        relay = asyncio.create_task(self._relay(source, stream, errors))
        self._relays.add(relay)
        relay.add_done_callback(self._relays.discard)

    async def _relay(self, source: asyncio.StreamReader, stream: int, errors: int) -> None:
        with contextlib.suppress(OSError):
            while data := await source.read(32768):
                self._data(stream, data)
                await self._writer.drain()
        self._end(stream, errors)

    def _end(self, stream: int, errors: int) -> None:
        if target := self._targets.pop(stream, None):
            target.close()
        self._data(stream, b"", _FIN)
        self._data(errors, b"", _FIN)

    def _control(self, kind: int, body: bytes) -> None:
        self._data(_CONTROL | _VERSION << 16 | kind, body)

    def _data(self, stream: int, body: bytes, flags: int = 0) -> None:
        if not self._writer.is_closing():
            self._writer.write(struct.pack("!II", stream, flags << 24 | len(body)) + body)
