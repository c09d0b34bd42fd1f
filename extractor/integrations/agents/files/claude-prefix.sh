#!/bin/sh
# Written by extractor, for CLAUDE_CODE_SHELL_PREFIX. Claude Code cuts a failing command's output and lets no hook
# replace it. The command writes straight to Claude Code's own file, which is reduced in place if it fails.
case $1 in
  *" && pwd -P >| "*) ;;
  *) exec /bin/sh -c "$1" ;; # a hook or an MCP server
esac
case $1 in
  "source "*/snapshot-zsh-*) kind=zsh ;;
  "source "*/snapshot-bash-*) kind=bash ;;
  *) case ${CLAUDE_CODE_SHELL:-$SHELL} in *zsh*) kind=zsh ;; *) kind=bash ;; esac ;;
esac
case ${CLAUDE_CODE_SHELL:-$SHELL} in
  */$kind) "${CLAUDE_CODE_SHELL:-$SHELL}" -c "$1" ;;
  *) $kind -c "$1" ;;
esac && exit
status=$?
@EXTRACTOR@ hook --failed "$1" </dev/null 2>/dev/null
exit $status
