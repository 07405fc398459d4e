/* Names the files that are sent in place of text, so that the refusal can say what to send. */
#include "table/read/packing.h"

static const char save_as_csv[] = "Save the table as CSV and send that, plain or gzipped.";
static const char unpack_first[] = "Unpack it and send the CSV or JSON inside, plain or gzipped once.";

/* No signature could start a table: "PAR1" alone might be a column's name. */
static const struct {
    size_t offset;
    const char *signature, *name, *advice;
} formats[] = {
    {0, "PK\x03\x04", "a zip archive or a workbook (xlsx, ods)",
     "Save the sheet as CSV, or unzip the CSV or JSON, and send that, plain or gzipped."},
    {0, "\xd0\xcf\x11\xe0", "an Excel workbook (xls)", save_as_csv},
    {0, "PAR1\x15", "a Parquet file", save_as_csv},
    {0, "Obj\x01", "an Avro file", save_as_csv},
    {0, "\x89HDF", "an HDF5 file", save_as_csv},
    {0, "\x93NUMPY", "a NumPy array", save_as_csv},
    {0, "%PDF-", "a PDF document", save_as_csv},
    {0, "\x89PNG", "a PNG image", save_as_csv},
    {0, "\x1f\x8b", "gzipped twice", unpack_first},
    {4, "1AY&SY", "compressed with bzip2", unpack_first},
    {0, "\xfd\x37zXZ", "compressed with xz", unpack_first},
    {0, "\x28\xb5\x2f\xfd", "compressed with Zstandard", unpack_first},
    {0, "\x04\x22\x4d\x18", "compressed with LZ4", unpack_first},
    {0, "7z\xbc\xaf", "a 7z archive", unpack_first},
    {0, "Rar!\x1a", "a RAR archive", unpack_first},
};

static bool has_at(span head, size_t offset, const char *signature)
{
    if (offset >= head.size || head.data[offset] != signature[0])
        return false;
    size_t size = strlen(signature);
    return size <= head.size - offset && memcmp(head.data + offset, signature, size) == 0;
}

bool is_gzip(span head)
{
    return has_at(head, 0, "\x1f\x8b");
}

/* By a byte order mark, or by two Latin letters with a NUL beside each. */
static bool looks_like_utf16(span head)
{
    if (has_at(head, 0, "\xff\xfe") || has_at(head, 0, "\xfe\xff"))
        return true;
    const char *b = head.data;
    return head.size >= 4 && !b[0] != !b[1] && !b[0] == !b[2] && !b[1] == !b[3];
}

/* A NUL further down is a fault in a text, and is reported with its line. */
static bool has_nul_in_first_line(span head)
{
    const char *nul = memchr(head.data, '\0', head.size);
    return nul && !memchr(head.data, '\n', (size_t)(nul - head.data));
}

err_code refuse_binary(span head, bool has_charset, err_info *err)
{
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        if (has_at(head, formats[i].offset, formats[i].signature))
            return err_set(err, ERR_UNSUPPORTED, "The body is %s. %s", formats[i].name, formats[i].advice);
    if (has_charset)
        return ERR_OK;
    if (looks_like_utf16(head)) {
        err_set(err, ERR_MALFORMED,
                "Line 1: The text looks like UTF-16. Save it as UTF-8, or add charset=utf-16 to the URL "
                "(utf-16le or utf-16be if it has no byte order mark).");
        err->line = 1;
        return err->code;
    }
    if (has_nul_in_first_line(head))
        return err_set(err, ERR_UNSUPPORTED,
                       "The body is binary, not text. Send one CSV, JSON or NDJSON file, plain or gzipped.");
    return ERR_OK;
}
