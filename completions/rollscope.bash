# shellcheck shell=bash
# The program itself knows its commands and flags, and the cluster's contexts and names.

_rollscope() {
    local line=${COMP_LINE:0:COMP_POINT} words candidates candidate quoted lead=
    # Bash would also split words at = and :, which flags and context names hold.
    read -ra words <<<"$line"
    [[ $line != *[[:space:]] ]] || words+=("")
    [[ ${words[-1]} != *:* || $COMP_WORDBREAKS != *:* ]] || lead=${words[-1]%:*}:
    lead=${lead#-*=}
    words=("${words[@]/#\~\//$HOME/}")

    mapfile -t candidates < <("${words[0]}" __complete "${words[@]:1}" 2>/dev/null)
    COMPREPLY=()
    for candidate in "${candidates[@]}"; do
        case $candidate in
        :0) compopt -o default 2>/dev/null ;;
        :4) ;;
        *)
            printf -v quoted %q "${candidate#"$lead"}"
            COMPREPLY+=("${quoted//\\,/,}")
            ;;
        esac
    done
}

complete -F _rollscope rollscope
