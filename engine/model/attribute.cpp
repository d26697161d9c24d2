#include "engine/model/attribute.h"

#include "engine/base/error.h"
#include "engine/model/scene.h"

namespace yasps {

Attribute::Attribute(Domain& domain, std::string name, Kind kind, Shape shape, std::vector<Piece> pieces,
                     const Connectivity* over, const Attribute* source)
    : domain_(&domain),
      name_(std::move(name)),
      kind_(kind),
      shape_(shape),
      pieces_(std::move(pieces)),
      over_(over),
      source_(source),
      values_(domain.scene().device()) {
  if (shape.rows < 1 || shape.cols < 1) throw ModelError("'", path(), "' needs at least one row and column");
}

std::string Attribute::path() const { return domain_->path_of(name_); }

std::size_t Attribute::size() const { return static_cast<std::size_t>(domain_->count()) * shape_.size(); }

Matrix Attribute::value() const { return kind_ == Kind::computed ? pieces_[0].formula : stored(); }

Matrix Attribute::stored() const {
  Matrix result(shape_);
  for (int k = 0; k < shape_.size(); ++k) result[k] = domain_->scene().symbol({this, {}, k});
  return result;
}

void Attribute::set(std::span<const double> values) {
  const std::size_t expected = static_cast<std::size_t>(domain_->count()) * shape_.size();
  if (values.size() != expected) {
    throw ModelError("'", path(), "' is ", shape_.name(), " for each of ", domain_->count(),
                     " instances, so it takes ", expected, " values, not ", values.size());
  }
  values_.device().copy(overwrite(), values.data(), values.size_bytes());
}

double* Attribute::overwrite() {
  if (!holds_values()) throw ModelError("'", path(), "' is computed, so it cannot be set");
  stamp_ = domain_->scene().tick();
  return values_.resize(static_cast<std::size_t>(domain_->count()) * shape_.size());
}

}  // namespace yasps
