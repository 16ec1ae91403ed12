# shellcheck shell=bash
# Commands and flags come from the tool's own help, so they cannot fall behind it.
_memprof() {
    local word=${COMP_WORDS[COMP_CWORD]} command=("${COMP_WORDS[0]}") choices=

    [[ ${command[0]##*/} == memprof-view ]] || command+=("${COMP_WORDS[1]}")
    case ${COMP_WORDS[COMP_CWORD - 1]} in
    --by) choices='op site space device step thread process type scope line kernel' ;;
    --format) choices='html pprof chrome folded csv pb' ;;
    --leaks) choices='host device all' ;;
    --python | --frameworks) choices='on off' ;;
    --host) choices='exact sample off' ;;
    *)
        if [[ " ${COMP_WORDS[*]:0:COMP_CWORD} " == *' -- '* ]]; then
            return
        elif ((COMP_CWORD == 1 && ${#command[@]} == 2)); then
            choices=$("${command[0]}" --help | sed -n 's/^  \([a-z]*\)  .*/\1/p')
        elif [[ $word == -* ]]; then
            choices=$("${command[@]}" --help 2>/dev/null | sed -n 's/^  \(-., \)\?\(--[a-z-]*\).*/\2/p')
        fi
        ;;
    esac
    mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}
complete -o default -F _memprof memprof memprof-view
