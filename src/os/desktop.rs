//! A notification on the user's desktop.

use std::process::Command;

/// The system's own program for it. The text is never part of a script.
pub fn notification(text: &str) -> Command {
    if cfg!(target_os = "macos") {
        let mut command = Command::new("osascript");
        command.args(["-e", "on run argv", "-e"]);
        command.arg(r#"display notification (item 1 of argv) with title "argos""#);
        command.args(["-e", "end run", "--", text]);
        command
    } else if cfg!(windows) {
        let mut command = Command::new("powershell");
        command.env("ARGOS_ALERT", text);
        command.args(["-NoProfile", "-Command"]).arg(
            "Add-Type -AssemblyName System.Windows.Forms, System.Drawing; \
             $icon = New-Object System.Windows.Forms.NotifyIcon; \
             $icon.Icon = [System.Drawing.SystemIcons]::Warning; $icon.Visible = $true; \
             $icon.ShowBalloonTip(5000, 'argos', $env:ARGOS_ALERT, 'Warning'); \
             Start-Sleep 6; $icon.Dispose()",
        );
        command
    } else {
        let mut command = Command::new("notify-send");
        command.args(["--app-name=argos", "--", "argos", &without_markup(text)]);
        command
    }
}

/// For notification servers and chat services, which both read `<` as the start of a tag.
pub fn without_markup(text: &str) -> String {
    text.replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
}
