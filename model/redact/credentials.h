/* Hides credentials in free text. A credential is recognised by the text before it. */
#pragma once

/* Returns one line of text with "[hidden]" in place of logins in URLs, values in queries, bearer
 * tokens, and the values of keys such as "password". Takes linear time. */
char *text_hide_credentials(const char *text);
