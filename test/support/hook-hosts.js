// Each host's payloads, with the fields that its documentation lists, and where its answers are read.
const claudeLike = (cwd, more) => {
  const base = { session_id: 's-1', transcript_path: null, cwd, permission_mode: 'default', ...more };
  const tool = (event, name, input, rest) => ({
    ...base,
    hook_event_name: event,
    tool_name: name,
    tool_input: input,
    tool_use_id: 'call-1',
    ...rest,
  });
  return {
    tool,
    prompt: (prompt) => ({ ...base, hook_event_name: 'UserPromptSubmit', prompt }),
    shell: (command) => tool('PreToolUse', 'Bash', { command }),
    stop: (isAgain) => ({
      ...base,
      hook_event_name: 'Stop',
      stop_hook_active: isAgain,
      last_assistant_message: 'Done.',
    }),
    other: { ...base, hook_event_name: 'SessionStart', source: 'startup' },
    contextOf: ({ hookSpecificOutput: own }) => own.hookEventName === 'UserPromptSubmit' && own.additionalContext,
    refusalOf: ({ hookSpecificOutput: own }) =>
      own.hookEventName === 'PreToolUse' && own.permissionDecision === 'deny' && own.permissionDecisionReason,
    blockOf: ({ decision, reason }) => decision === 'block' && reason,
  };
};

export const HOSTS = {
  claude(cwd) {
    const host = claudeLike(cwd);
    const input = (file) => ({ file_path: `${cwd}/${file}`, old_string: 'a', new_string: 'b' });
    const response = (stdout) => ({ tool_response: { stdout, stderr: 'kept', interrupted: false, isImage: false } });
    return {
      ...host,
      edit: (file) => host.tool('PreToolUse', 'Edit', input(file)),
      edited: (file) => host.tool('PostToolUse', 'Edit', input(file), { tool_response: { success: true } }),
      ran: (command, output) => host.tool('PostToolUse', 'Bash', { command }, response(output)),
      outputOf: ({ hookSpecificOutput: { updatedToolOutput: own } }) => own.stderr === 'kept' && own.stdout,
    };
  },
  codex(cwd) {
    const host = claudeLike(cwd, { model: 'a-model', turn_id: 't-1' });
    const input = (file) => ({ command: `*** Begin Patch\n*** Update File: ${file}\n@@\n-a\n+b\n*** End Patch\n` });
    return {
      ...host,
      edit: (file) => host.tool('PreToolUse', 'apply_patch', input(file)),
      edited: (file) => host.tool('PostToolUse', 'apply_patch', input(file), { tool_response: 'Updated.' }),
    };
  },
  gemini(cwd) {
    const base = { session_id: 's-1', transcript_path: '', cwd, timestamp: '2026-01-01T00:00:00Z' };
    const tool = (event, name, input, llmContent) => ({
      ...base,
      hook_event_name: event,
      tool_name: name,
      tool_input: input,
      ...(llmContent && { tool_response: { llmContent, returnDisplay: '' } }),
    });
    const denial = ({ decision, reason }) => decision === 'deny' && reason;
    return {
      prompt: (prompt) => ({ ...base, hook_event_name: 'BeforeAgent', prompt }),
      shell: (command) => tool('BeforeTool', 'run_shell_command', { command }),
      edit: (file) => tool('BeforeTool', 'write_file', { file_path: file, content: '' }),
      edited: (file) => tool('AfterTool', 'replace', { file_path: file }, 'Modified.'),
      ran: (command, output) => tool('AfterTool', 'run_shell_command', { command }, `Output: ${output}Exit Code: 1`),
      stop: (isAgain) => ({ ...base, hook_event_name: 'AfterAgent', prompt_response: '', stop_hook_active: isAgain }),
      other: { ...base, hook_event_name: 'PreCompress', trigger: 'auto' },
      contextOf: ({ hookSpecificOutput }) => hookSpecificOutput.additionalContext,
      refusalOf: denial,
      blockOf: denial,
      outputOf: (answer) => answer.reason.includes('Exit Code: 1') && denial(answer),
    };
  },
  cursor(cwd) {
    const base = { conversation_id: 's-1', generation_id: 'g-1', cursor_version: '2.0.0', workspace_roots: [cwd] };
    const tool = (event, name, input) => ({ ...base, hook_event_name: event, tool_name: name, tool_input: input, cwd });
    return {
      prompt: (prompt) => ({ ...base, hook_event_name: 'beforeSubmitPrompt', prompt, attachments: [] }),
      shell: (command) => tool('preToolUse', 'Shell', { command, working_directory: cwd }),
      edit: (file) => tool('preToolUse', 'Write', { file_path: `${cwd}/${file}` }),
      edited: (file) => ({ ...base, hook_event_name: 'afterFileEdit', file_path: `${cwd}/${file}`, edits: [] }),
      searched: { ...tool('postToolUse', 'Grep', { pattern: 'add' }), tool_output: '{}' },
      stop: (isAgain) => ({ ...base, hook_event_name: 'stop', status: 'completed', loop_count: Number(isAgain) }),
      other: { ...base, hook_event_name: 'stop', status: 'aborted', loop_count: 0 },
      contextOf: (answer) => answer.additional_context,
      refusalOf: (answer) => answer.permission === 'deny' && answer.agent_message,
      blockOf: (answer) => answer.followup_message,
    };
  },
};
