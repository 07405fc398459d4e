/* What a column's name says about it. */
#ifndef ML_COLUMN_NAMES_H
#define ML_COLUMN_NAMES_H

/* As `id`, `customer_id`, `CustomerID`, `userid` and `InvoiceNo` are, and `paid` is not. */
bool named_like_id(const char *name);

/* As `label`, `Class` and `true_label` are. */
bool named_like_label(const char *name);

#endif
