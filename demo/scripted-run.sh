#!/bin/bash
# Plays the game in a real window with scripted keys, edits its chart meanwhile, checks its log,
# and leaves screenshots to look at. Needs xdotool, and a display that it may type on:
#
#     xvfb-run -a -s '-screen 0 1360x720x24' ./scripted-run.sh target/release/stealth /tmp/shots
set -euo pipefail
usage='usage: scripted-run.sh GAME_BINARY OUTPUT_FOLDER'
game=$(realpath "${1:?$usage}")
original=$(realpath "$(dirname "$0")/../assets/stealth_guard.fsm.ron")
mkdir -p "${2:?$usage}/assets"
cd "$2"
chart=assets/stealth_guard.fsm.ron
cp "$original" $chart

NO_COLOR=1 "$game" assets >log 2>&1 &
pid=$!
trap 'kill $pid' EXIT

expect() {
    for _ in $(seq 200); do
        grep -q "$1" log && return
        sleep 0.1
    done
    echo "the log never said: $1" >&2
    cat log >&2
    exit 1
}
hold() { xdotool keydown "${@:2}" sleep "$1" keyup "${@:2}"; }
taken=0
shot() {
    xdotool key F12
    taken=$((taken + 1))
    expect "saved to screenshot-$taken.png"
    mv "screenshot-$taken.png" "$1.png"
}

xdotool windowfocus --sync "$(timeout 30 xdotool search --sync --onlyvisible --name 'Five Gems')"
sleep 3
shot menu

# Sneak up to the hall, then run along it at its guard.
xdotool key Return sleep 0.3 mousemove 760 350 click 1
hold 0.4 d
hold 0.7 w
hold 0.3 d
hold 1.2 w
hold 0.3 a
hold 1.0 w
shot sneak
xdotool key F5
expect Saved
hold 1.5 Shift_L d
sleep 0.7
shot chase
xdotool key p

sed 's/"Recover"/"Gloat"/g; s/after: 700,/after: 300,/' "$original" >$chart
expect 'hud: Reloaded'
shot reloaded
xdotool key p
sed 's/"shout"/"shuot"/' "$original" >$chart
expect Refused
expect shuot
sleep 4
shot caught
cp "$original" $chart

xdotool key F9
expect Loaded
xdotool key c
sleep 2
shot crowd

# The same save with no gems left, and the thief beside the exit.
sed -i -E 's/gems:\[[^]]*\]/gems:[]/; s/thief:Some\(\(\(\([^)]*/thief:Some((((2.5,1.5/' stealth-save.ron
xdotool key F9 sleep 0.5
hold 0.6 a
shot escaped
echo "The screenshots are in $PWD."
