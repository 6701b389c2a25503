# shellcheck shell=bash
# Bash completion for gst-sig. Commands, flags and their choices are read from its --help; the rest are files.

# Prints the help with each flag on one line.
_gst_sig_help() {
  "$@" --help 2>/dev/null | sed -z 's/\n   \+/ /g'
}

_gst_sig() {
  local program=${1/#\~\//$HOME/} word=$2 flag=$3 verb=${COMP_WORDS[1]} offers
  # Bash splits --flag=value into three words.
  [[ $flag == = ]] && flag=${COMP_WORDS[COMP_CWORD - 2]}
  if ((COMP_CWORD == 1)); then
    offers=$(_gst_sig_help "$program" | sed -En 's/^  (-.,)?([-a-z]+)  .*/\2/p')
  elif [[ $word == -* ]]; then
    offers=$(_gst_sig_help "$program" "$verb" | sed -En 's/^  (-.,)?(--[-a-z0-9]+).*/\2/p')
  elif [[ $flag =~ ^--[-a-z0-9]+$ ]]; then
    offers=$(_gst_sig_help "$program" "$verb" | sed -En \
      -e "s/^  $flag CHOICE .*\(([^(;]*); default [^)]*\).*/\1/p" -e "s/^  $flag FORMAT +([^(]*).*/\1/p" |
      sed -E 's/,| or / /g')
  fi
  mapfile -t COMPREPLY < <(compgen -W "${offers-}" -- "$word")
}

complete -o default -F _gst_sig gst-sig
