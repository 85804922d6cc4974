"""The yardstick for `bench.service`: a FastAPI app with one route, which prints a ready line."""

import json
import socket

import uvicorn
from fastapi import FastAPI

app = FastAPI()


@app.get("/content")
async def content() -> dict[str, bool]:
    return {"ok": True}


if __name__ == "__main__":
    listener = socket.socket(proto=socket.IPPROTO_TCP)
    listener.bind(("127.0.0.1", 0))
    listener.listen()
    print(json.dumps({"port": listener.getsockname()[1]}), flush=True)
    uvicorn.Server(uvicorn.Config(app, access_log=False, log_level="warning")).run([listener])
