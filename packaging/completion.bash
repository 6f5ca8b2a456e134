# shellcheck shell=bash
# Completion for map2dwarf. The commands and options come from its own help.
_map2dwarf() {
    local word=${COMP_WORDS[COMP_CWORD]} choices=
    case ${COMP_WORDS[COMP_CWORD - 1]} in
    --encoding) choices='cp1250 cp1251 cp1252 cp932 cp936 cp949 cp950 utf-8' ;;
    *)
        if [[ $word == -* ]]; then
            choices=$("$1" --help | grep -oE -- '--[a-z-]+' | sort -u)
        elif [[ $COMP_CWORD == 1 ]]; then
            choices=$("$1" --help | sed -n 's/^ *map2dwarf \([a-z0-9]*\) .*/\1/p')
        fi
        ;;
    esac
    mapfile -t COMPREPLY < <(
        compgen -W "$choices" -- "$word"
        [[ $COMP_CWORD != 1 || $word == -* ]] || compgen -f -- "$word"
    )
}
complete -o default -o filenames -F _map2dwarf map2dwarf
