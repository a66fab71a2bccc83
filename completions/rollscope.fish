# The program itself knows its commands and flags, and the cluster's contexts and names.

function __rollscope_complete
    set -l words (commandline -opc | string replace -r '^~/' "$HOME/")
    set -l typed (commandline -ct)
    set -l flag (string match -r -- '^-[^=]*=' "$typed"; or echo '')
    set -e words[1]
    for candidate in (rollscope __complete $words "$typed" 2>/dev/null)
        switch $candidate
            case :0
                __fish_complete_path (string replace -r -- '^-[^=]*=' '' "$typed") |
                    string replace -r -- '^' "$flag"
            case :4
            case '*'
                printf '%s%s\n' "$flag" $candidate
        end
    end
end

complete -c rollscope -f -a '(__rollscope_complete)'
