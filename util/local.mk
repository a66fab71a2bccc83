librollscope_a_SOURCES += util/duration.c util/duration.h
librollscope_a_SOURCES += util/each.h
librollscope_a_SOURCES += util/ini.c util/ini.h
librollscope_a_SOURCES += util/intern.h
librollscope_a_SOURCES += util/json_path.c util/json_path.h
librollscope_a_SOURCES += util/quantity.c util/quantity.h
librollscope_a_SOURCES += util/spelling.c util/spelling.h
librollscope_a_SOURCES += util/text.c util/text.h
