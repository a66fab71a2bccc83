themes += themes/colorblind.theme
themes += themes/dark.theme
themes += themes/default.theme
themes += themes/high-contrast.theme
themes += themes/light.theme
themes += themes/monochrome.theme
