class CreateItems < ActiveRecord::Migration[6.1]
  def change
    create_table :items do |t|
      t.references :order, foreign_key: true
      t.text :note
    end
  end
end
