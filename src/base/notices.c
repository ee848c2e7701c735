#include "base/notices.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void kf_notice(kf_notices *notices, const char *format, ...) {
    if (!notices)
        return;
    va_list arguments;
    va_start(arguments, format);
    kf_vprint(&notices->sentences, format, arguments);
    va_end(arguments);
    kf_write_u8(&notices->sentences, 0);
}

void kf_notices_write(const kf_notices *notices, kf_json *json) {
    const kf_writer *sentences = &notices->sentences;
    json->out.failed = json->out.failed || sentences->failed;
    kf_json_array(json, "notices");
    for (size_t at = 0; at < sentences->size;) {
        const char *sentence = (const char *)sentences->bytes + at;
        kf_json_text(json, NULL, sentence);
        at += strlen(sentence) + 1;
    }
    kf_json_end_array(json);
}

void kf_notices_deliver(const kf_notices *notices, const kf_run *run) {
    const char *sentences = (const char *)notices->sentences.bytes;
    for (size_t at = 0; at < notices->sentences.size; at += strlen(sentences + at) + 1)
        run->notice(run->user, sentences + at);
}

void kf_notices_free(kf_notices *notices) {
    kf_writer_free(&notices->sentences);
}
