# Completion for tenure. Commands and options come from its own --help.
_tenure() {
  local word=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]} command=${COMP_WORDS[1]} choices
  if ((COMP_CWORD == 1)); then
    choices=$("$1" --help | sed -n '/^SUBCOMMANDS/,$s/^  \([a-z]\+\) .*/\1/p')
  elif [[ $word == -* ]]; then
    choices=$("$1" "$command" --help 2>/dev/null | grep -oE -- '--[a-z-]+')
  elif [[ $previous == --[a-z]* && $previous != --settle ]]; then
    choices=$("$1" "$command" --help 2>/dev/null | sed -n "s/.*$previous [^{]*{\([a-z_,]*\)}.*/\1/p" | tr , ' ')
  elif [[ $word == [0-9]* || $command == record || $command == serve ]] && [[ $previous != -o ]]; then
    choices=$("$1" ps 2>/dev/null | awk '$1 ~ /^[0-9]+$/ {print $1}')
  fi
  mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}
complete -o default -F _tenure tenure
