// Written by `extractor setup claude`; --undo removes it.
// It sees each result as the model would, after the user's hooks. If it fails, the result stays as it is.
const hook = @HOOK@
const routes = @ROUTES@
const timeoutMs = @SECONDS@ * 1000

const reduced = /^(Bash|PowerShell|Grep|mcp__.*)$/
const withShell = new Set() // the ids of the subagents that have a shell, and "" for the main agent
const changedByHooks = new Set() // the ids of calls

// Lets `extractor expand` run wherever `echo` with the same arguments would. A rule or a hook that asks still asks.
async function check($, event, next) {
  const verdict = await next(event)
  const { command } = event.input
  const route = routes.find((start) => command.startsWith(`${start} `))
  if (!route || verdict.decision !== "ask" || verdict.rule || verdict.hook || verdict.plugin) return verdict
  const input = { ...event.input, command: "echo" + command.slice(route.length) }
  const echo = await $.tool.check({ tool: "Bash", input })
  return echo.decision === "allow" ? { decision: "allow" } : verdict
}

async function canExpand($, tool, agentId) {
  if (tool !== "Bash" && tool !== "PowerShell" && !withShell.has(agentId ?? "")) return false
  for (const route of routes) {
    const verdict = await $.tool.check({ tool: "Bash", input: { command: `${route} x1` } })
    if (verdict.decision === "deny" && verdict.rule) return false
  }
  return true
}

async function shortened($, block, tool, agentId) {
  const messages = await $.session.messages(agentId ? { agentId } : {})
  const uses = messages.flatMap((message) => message.toolUses)
  const request = messages.findLastIndex((message) => message.role === "user" && message.text && !message.toolResults)
  const settings = await $.settings.read()
  const event = {
    hook_event_name: "session.append",
    tool_name: tool,
    tool_input: uses.findLast((use) => use.tool_use_id === block.tool_use_id)?.input,
    tool_response: block.content,
    session_id: await $.session.id(),
    agent_id: agentId,
    can_expand: await canExpand($, tool, agentId),
    has_hooks:
      changedByHooks.delete(block.tool_use_id) ||
      (settings.hooks?.PostToolUse ?? []).some(({ matcher }) => !matcher || matcher === "*" || tool.match(matcher) !== null),
    messages: messages.slice(Math.max(request, 0)).map((message) => ({
      role: message.role,
      text: message.toolResults ? "" : message.text,
      calls: message.toolUses.map((use) => [use.tool, use.input]),
    })),
  }
  const { stdout } = await $.process.run(hook, { stdin: JSON.stringify(event), cwd: await $.session.root(), timeoutMs })
  return stdout ? { ...block, content: JSON.parse(stdout).output } : block
}

async function append($, event, next) {
  const { tool } = event.origin
  if (!reduced.test(tool)) return next(event)
  const content = []
  for (const block of event.message.content) {
    const isResult = block.type === "tool_result"
    content.push(isResult ? await shortened($, block, tool, event.agentId).catch(() => block) : block)
  }
  return next({ ...event, message: { ...event.message, content } })
}

export function register(on) {
  on("tool.offer", { tool: "Bash" }, async ($, event, next) => {
    const answer = await next(event)
    if (answer.isOffered) withShell.add(event.agentId ?? "")
    return answer
  })
  // This also sees the hooks that are in no file, such as the callbacks of an application that uses the Agent SDK.
  on("classic.PostToolUse", async ($, event, next) => {
    const answer = await next(event)
    if (answer?.updatedToolOutput || answer?.updatedMCPToolOutput) changedByHooks.add(event.tool_use_id)
    return answer
  })
  on("tool.check", { tool: "Bash" }, check)
  on("session.append", { door: "tool-result" }, append)
}
