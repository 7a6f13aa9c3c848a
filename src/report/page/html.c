#include "report/page/html.h"

#include "report/page/units.h"
#include "stats/format.h"

#include <stdarg.h>
#include <string.h>

enum { LONGEST_TEXT = 600, LONGEST_ENTITY = 6 };

/* The files of src/report/assets, from cmake/ReportAssets.cmake. */
extern const unsigned char tp_asset_report_css[], tp_asset_page_js[], tp_asset_scene_js[], tp_asset_player_js[];

static const char *entity_of(char c) {
    switch (c) {
    case '&': return "&amp;";
    case '<': return "&lt;";
    case '>': return "&gt;";
    case '"': return "&quot;";
    case '\'': return "&#39;";
    default: return NULL;
    }
}

/* Writes as many whole characters of the first `length` bytes as fit in LONGEST_TEXT. Gives the bytes taken. */
static size_t put_piece(tp_html *page, const char *text, size_t length) {
    if (length > LONGEST_TEXT) {
        length = LONGEST_TEXT;
        for (int back = 0; back < 3 && (text[length] & 0xc0) == 0x80; back++) length--;
    }
    char escaped[LONGEST_TEXT * LONGEST_ENTITY + 1], *end = escaped;
    for (size_t i = 0; i < length; i++) {
        const char *entity = entity_of(text[i]);
        if (entity)
            end = stpcpy(end, entity);
        else
            *end++ = text[i];
    }
    *end = 0;
    tp_write_plain(page->out, escaped);
    return length;
}

void tp_put(tp_html *page, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    for (;;) {
        size_t length = strcspn(format, "%");
        fwrite(format, 1, length, page->out);
        format += length;
        if (!*format) break;
        char conversion[16];
        length = strcspn(format + 1, "%sdfg") + 2;
        snprintf(conversion, sizeof conversion, "%.*s", (int)length, format);
        format += length;
        if (format[-1] == '%') {
            fputc('%', page->out);
        } else if (format[-1] == 's') {
            const char *text = va_arg(arguments, const char *);
            if (text[put_piece(page, text, strlen(text))]) fputs("…", page->out);
        } else if (format[-1] == 'd') {
            fprintf(page->out, "%lld", format[-2] == 'l' ? va_arg(arguments, long long) : va_arg(arguments, int));
        } else {
            fprintf(page->out, conversion, va_arg(arguments, double));
        }
    }
    va_end(arguments);
}

bool tp_put_listing(tp_html *page, const char *text, long most_bytes) {
    for (long end = ftell(page->out) + most_bytes; *text && ftell(page->out) < end;) {
        text += put_piece(page, text, strcspn(text, "\r\n"));
        if (text[0] == '\r' && text[1] == '\n') text++;
        if (*text != '\r' && *text != '\n') continue;
        fputc('\n', page->out);
        text++;
    }
    return !*text;
}

void tp_put_shell_word(tp_html *page, const char *word) {
    static const char harmless[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+./:,@";
    const char *quote = word[strspn(word, harmless)] ? "'" : "";
    tp_put(page, "%s%s", quote, *word == '-' ? "./" : "");
    while (*word) {
        word += put_piece(page, word, strcspn(word, "'"));
        for (; *word == '\''; word++) tp_put(page, "%s", "'\\''");
    }
    tp_put(page, "%s", quote);
}

void tp_put_left_out(tp_html *page, int64_t count, const char *things) {
    if (count > 0)
        tp_put(page, "<p class=\"note\">To keep this page small, it leaves out %s more %s.</p>\n",
               tp_count_words(count).text, things);
}

void tp_html_begin(tp_html *page, const char *kind, const char *title) {
    tp_put(page,
           TP_REPORT_START "<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
                           "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
                           "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
                           "style-src 'unsafe-inline'; script-src 'unsafe-inline'\">\n<title>%s</title>\n<style>\n",
           title);
    fputs((const char *)tp_asset_report_css, page->out);
    tp_put(page, "</style>\n</head>\n<body>\n<nav></nav>\n<main>\n<p class=\"kind\">%s</p>\n<h1>%s</h1>\n", kind,
           title);
}

void tp_html_end(tp_html *page) {
    fprintf(page->out, "</main>\n<script>\n%s%s%s</script>\n</body>\n</html>\n", (const char *)tp_asset_page_js,
            (const char *)tp_asset_scene_js, (const char *)tp_asset_player_js);
}

void tp_section_begin(tp_html *page, const char *id, const char *heading) {
    tp_put(page, "<section id=\"%s\">\n<h2>%s</h2>\n", id, heading);
}

void tp_section_end(tp_html *page) { tp_put(page, "</section>\n"); }

void tp_table_begin(tp_html *page, const char *headings) {
    tp_put(page, "<div class=\"table\"><table>\n<thead><tr>");
    while (*headings) {
        bool numbers = *headings == '#';
        headings += numbers;
        fputs(numbers ? "<th class=\"n\">" : "<th>", page->out);
        headings += put_piece(page, headings, strcspn(headings, "|"));
        headings += *headings == '|';
        tp_put(page, "</th>");
    }
    tp_put(page, "</tr></thead>\n<tbody>\n");
}

void tp_table_end(tp_html *page) { tp_put(page, "</tbody></table></div>\n"); }

void tp_put_fact(tp_html *page, const char *name, const char *value) {
    tp_put(page, "<div><dt>%s</dt><dd>%s</dd></div>\n", name, value);
}
