"""Approves a call when the proxy asks, with the official MCP SDK, with and without the handshake.

usage: asked.py URL POLICY_SOURCE
"""

import asyncio
import sys

from mcp import Client, types


async def main(url: str, source: str) -> None:
    for mode in ("auto", "legacy"):
        answers = [False, True]

        async def answer(_context: object, question: types.ElicitRequestParams) -> types.ElicitResult:
            assert "validate_policy" in question.message, question
            return types.ElicitResult(action="accept", content={"approve": answers.pop(0)})

        async with Client(url, mode=mode, elicitation_callback=answer, read_timeout_seconds=60) as client:
            assert (client.protocol_version == "2026-07-28") == (mode == "auto"), client.protocol_version
            assert (await client.call_tool("one__validate_policy", {"source": source})).is_error
            result = await client.call_tool("one__validate_policy", {"source": source})
            assert result.structured_content["valid"] and not answers, result
    print("done")


asyncio.run(main(*sys.argv[1:]))
