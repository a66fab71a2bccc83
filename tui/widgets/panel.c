#include "tui/widgets/panel.h"

#include "tui/widgets/line_writer.h"

Box panel_draw(Canvas *canvas, Box box, Style border, const char *title)
{
    if (box.height < 2)
        return (Box){box.x, box.y, box.width, 0};
    int right = box.x + box.width - 1, bottom = box.y + box.height - 1;
    const struct {
        Box box;
        Glyph glyph;
    } parts[] = {
        {{box.x, box.y, box.width, 1}, GLYPH_RULE},
        {{box.x, bottom, box.width, 1}, GLYPH_RULE},
        {{box.x, box.y, 1, box.height}, GLYPH_DIVIDER},
        {{right, box.y, 1, box.height}, GLYPH_DIVIDER},
        {{box.x, box.y, 1, 1}, GLYPH_TOP_LEFT},
        {{right, box.y, 1, 1}, GLYPH_TOP_RIGHT},
        {{box.x, bottom, 1, 1}, GLYPH_BOTTOM_LEFT},
        {{right, bottom, 1, 1}, GLYPH_BOTTOM_RIGHT},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(parts); i++)
        canvas_fill(canvas, parts[i].box, (Ink){border}, canvas_glyph(canvas, parts[i].glyph));

    LineWriter writer = writer_on(canvas, (Box){box.x + 1, box.y, box.width - 2, 1});
    writer_line(&writer);
    if (title)
        writer_printf(&writer, STYLE_STRONG, " %s ", title);
    return (Box){box.x + 1, box.y + 1, box.width - 2, box.height - 2};
}
