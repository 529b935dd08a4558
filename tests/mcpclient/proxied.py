"""Uses the reference filesystem server through the proxy, with the official MCP SDK.

usage: proxied.py BINARY POLICY NODE SERVER FOLDER
"""

import asyncio
import re
import subprocess
import sys
from pathlib import Path

from mcp import Client, StdioServerParameters


async def main(binary: str, policy: str, node: str, server: str, folder: str) -> None:
    work, token = Path(folder), "gh" + "p_" + "k3Jq9ZxT7mWb" * 3
    (work / "notes.txt").write_text("keep")
    (work / "settings").write_text(f"colour=blue\nGITHUB_TOKEN={token}\n")
    async with Client(StdioServerParameters(command=node, args=[server, folder]), read_timeout_seconds=60) as direct:
        tools = await direct.list_tools()

    proxied = StdioServerParameters(command=binary, args=["proxy", policy, "--root", folder, "--", node, server, folder])
    async with Client(proxied, read_timeout_seconds=60) as client:

        async def call(tool: str, name: str, fails: bool = False, **more: str) -> str:
            result = await client.call_tool(tool, {"path": str(work / name), **more})
            assert result.is_error == fails and token not in result.model_dump_json(), result
            return str(result.content[0].text)

        assert await client.list_tools() == tools
        await call("write_file", "new.txt", content="Zoë")
        assert await call("read_text_file", "new.txt") == "Zoë"
        assert "ENOENT" in await call("read_text_file", "missing.txt", fails=True)
        assert "KeepNotes" in await call("write_file", "notes.txt", fails=True, content="gone")
        assert (await client.call_tool("write_file", {"path": "notes.txt", "content": "gone"})).is_error
        assert (work / "notes.txt").read_text() == "keep"

        shown = await call("read_text_file", "settings")
        assert "colour=blue" in shown and "[REDACTED:" in shown, shown
        assert "redaction marker" in await call("write_file", "settings", fails=True, content=shown)
        assert token in (work / "settings").read_text()

        review = re.findall(r"review (\d+)", await call("write_file", "plan.txt", fails=True, content="go"))[0]
        state = Path(policy).parent / ".continuum" / "state.json"
        subprocess.run([binary, "review", "approve", review, "--state", state, "--by", "lead", "--reason", "agreed"], check=True)
        await call("write_file", "plan.txt", fails=True, content="something else")
        await call("write_file", "plan.txt", content="go")
        await call("write_file", "plan.txt", fails=True, content="go")
    print("done")


asyncio.run(main(*sys.argv[1:]))
